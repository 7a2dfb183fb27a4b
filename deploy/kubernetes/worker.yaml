apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app: lanewise-worker}
  template:
    metadata:
      labels: {app: lanewise-worker}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      # A worker finishes its tasks, each of which may take 300 s. It serves no port and exits if
      # the server refuses it, so it has no probe.
      terminationGracePeriodSeconds: 310
      containers:
        - name: worker
          image: lanewise
          args:
            - worker
            - --jobs=2
            - --server=server:7450
            - --token-file=/run/secrets/worker.token
            - --tls-ca=/run/secrets/ca.crt
            - --nats-ca=/run/secrets/ca.crt
          env:
            - name: NATS_TOKEN
              valueFrom:
                secretKeyRef: {name: lanewise, key: nats.token}
            - name: LANEWISE_NATS
              value: tls://$(NATS_TOKEN)@nats:4222
          # The limit is above what two engines may take, so that they fail and the worker does not.
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 9Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /run/secrets, readOnly: true}
      volumes:
        - name: secrets
          projected:
            sources:
              - secret:
                  name: lanewise
                  items:
                    - {key: ca.crt, path: ca.crt}
              - secret: {name: lanewise-worker}
---
# Engines are bound by the CPU, so its use follows the queue.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 1
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
