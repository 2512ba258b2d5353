apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weighbridge
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: weighbridge
