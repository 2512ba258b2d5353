# The file system needs an atomic rename, and a flock that every node sees. See docs/store.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: weighbridge
spec:
  # Add a storageClassName if the cluster's default class cannot be shared between nodes.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 200Gi
