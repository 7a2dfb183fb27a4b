# One server, since SQLite has one writer. docs/service.md says what the secret "lanewise" holds.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: server
spec:
  serviceName: server
  replicas: 1
  selector:
    matchLabels: {app: lanewise-server}
  template:
    metadata:
      labels: {app: lanewise-server}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      # The server does not listen beyond loopback until its database has a token.
      initContainers:
        - name: first-tokens
          image: lanewise
          command: [sh, -ec]
          args:
            - |
              umask 077
              if [ ! -s admin.token ]; then
                lanewise token create workers --role worker --db lanewise.db >worker.token
                lanewise token create first-admin --role admin --db lanewise.db >admin.token
              fi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/lanewise}
      containers:
        - name: server
          image: lanewise
          args:
            - serve
            - --db=/var/lib/lanewise/lanewise.db
            - --jobs=0
            - --listen=0.0.0.0:7450
            - --http=0.0.0.0:7451
            - --public-url=$(PUBLIC_URL)
            - --tls-cert=/run/secrets/tls.crt
            - --tls-key=/run/secrets/tls.key
            - --nats-ca=/run/secrets/ca.crt
          env:
            - name: PUBLIC_URL
              valueFrom:
                secretKeyRef: {name: lanewise, key: public.url}
            - name: NATS_TOKEN
              valueFrom:
                secretKeyRef: {name: lanewise, key: nats.token}
            - name: LANEWISE_NATS
              value: tls://$(NATS_TOKEN)@nats:4222
          ports:
            - {name: grpc, containerPort: 7450}
            - {name: https, containerPort: 7451}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            failureThreshold: 60
            periodSeconds: 2
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/lanewise}
            - {name: secrets, mountPath: /run/secrets, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: lanewise}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: server
spec:
  selector: {app: lanewise-server}
  ports:
    - {name: grpc, port: 7450}
    - {name: https, port: 7451}
