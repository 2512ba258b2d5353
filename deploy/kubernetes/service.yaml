apiVersion: v1
kind: Service
metadata:
  name: weighbridge
spec:
  ports:
    - name: http
      port: 80
      targetPort: http
