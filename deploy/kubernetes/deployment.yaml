apiVersion: apps/v1
kind: Deployment
metadata:
  name: weighbridge
spec:
  replicas: 3
  template:
    spec:
      # Otherwise the Service would set WEIGHBRIDGE_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # Longer than preStop and --drain-seconds together.
      terminationGracePeriodSeconds: 320
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: weighbridge
      containers:
        - name: server
          image: weighbridge
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: WEIGHBRIDGE_TOKEN
              valueFrom:
                secretKeyRef:
                  name: weighbridge
                  key: token
            - name: WEIGHBRIDGE_READ_TOKEN
              valueFrom:
                secretKeyRef:
                  name: weighbridge
                  key: read-token
                  optional: true
          volumeMounts:
            - name: data
              mountPath: /data
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
            # The thread count follows the CPU limit. Models are mapped, so they may be larger than the memory limit.
            limits:
              cpu: "4"
              memory: 4Gi
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          # The server tidies the store as it starts, which reads every manifest.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # SIGTERM closes the port at once, so first let the Service stop sending requests here.
            preStop:
              exec:
                command: [sleep, "10"]
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: weighbridge
