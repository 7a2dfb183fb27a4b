# The database is the record, so the broker needs no lasting volume.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nats
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: lanewise-nats}
  template:
    metadata:
      labels: {app: lanewise-nats}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nats
          image: nats:2.11
          args:
            - --jetstream
            - --auth=$(NATS_TOKEN)
            - --tls
            - --tlscert=/run/secrets/tls.crt
            - --tlskey=/run/secrets/tls.key
            - --http_port=8222
          env:
            - name: NATS_TOKEN
              valueFrom:
                secretKeyRef: {name: lanewise, key: nats.token}
          ports:
            - containerPort: 4222
          readinessProbe:
            httpGet: {path: /healthz, port: 8222}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /tmp}
            - {name: secrets, mountPath: /run/secrets, readOnly: true}
      volumes:
        - {name: store, emptyDir: {}}
        - name: secrets
          secret:
            secretName: lanewise
            items:
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app: lanewise-nats}
  ports:
    - port: 4222
