# A server, a broker and workers. docs/service.md has the steps; `secrets/` needs:
#
#   tls.crt, tls.key   a certificate for the names "server", "nats" and the one that people use
#   ca.crt             what signed it
#   worker.token       a token with the role of a worker
#
# and the environment needs NATS_TOKEN and PUBLIC_URL.
name: lanewise

x-lanewise: &lanewise
  image: lanewise
  restart: unless-stopped
  cap_drop: [ALL]
  read_only: true
  environment:
    LANEWISE_NATS: tls://${NATS_TOKEN:?}@nats:4222

services:
  nats:
    image: nats:2.11
    restart: unless-stopped
    # The database is the record, so the broker needs no volume.
    command:
      - --jetstream
      - --auth=${NATS_TOKEN:?}
      - --tls
      - --tlscert=/run/secrets/tls.crt
      - --tlskey=/run/secrets/tls.key
    secrets: [tls.crt, tls.key]

  server:
    <<: *lanewise
    build: {context: .., dockerfile: deploy/Dockerfile}
    command:
      - serve
      - --db=/var/lib/lanewise/lanewise.db
      - --jobs=0
      - --listen=0.0.0.0:7450
      - --http=0.0.0.0:7451
      - --public-url=${PUBLIC_URL:?}
      - --tls-cert=/run/secrets/tls.crt
      - --tls-key=/run/secrets/tls.key
      - --nats-ca=/run/secrets/ca.crt
    ports: ["7450:7450", "7451:7451"]
    volumes: ["data:/var/lib/lanewise"]
    tmpfs: [/tmp]
    secrets: [tls.crt, tls.key, ca.crt]
    depends_on: [nats]

  worker:
    <<: *lanewise
    command:
      - worker
      - --server=server:7450
      - --token-file=/run/secrets/worker.token
      - --tls-ca=/run/secrets/ca.crt
      - --nats-ca=/run/secrets/ca.crt
    stop_grace_period: 310s # A worker finishes its tasks, each of which may take 300 s.
    secrets: [worker.token, ca.crt]
    depends_on: [server]

volumes:
  data:

secrets:
  tls.crt: {file: secrets/tls.crt}
  tls.key: {file: secrets/tls.key}
  ca.crt: {file: secrets/ca.crt}
  worker.token: {file: secrets/worker.token}
