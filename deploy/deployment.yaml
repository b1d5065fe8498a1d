apiVersion: apps/v1
kind: Deployment
metadata:
  name: berkson
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: berkson
  template:
    metadata:
      labels:
        app.kubernetes.io/name: berkson
    spec:
      automountServiceAccountToken: false
      # Or a Service called berkson would set BERKSON_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30 # the pause below, BERKSON_GRACE, and some to spare
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: berkson
          image: berkson
          args: [serve]
          env:
            - {name: BERKSON_HOST, value: 0.0.0.0}
            - {name: BERKSON_TOKEN_FILE, value: /secrets/tokens/tokens}
            - {name: BERKSON_TLS_CERT, value: /secrets/tls/tls.crt}
            - {name: BERKSON_TLS_KEY, value: /secrets/tls/tls.key}
            # Add your ingress's name, and this Service's with its namespace.
            - {name: BERKSON_ALLOWED_HOSTS, value: berkson}
            # A container sees all of its node's cores, whatever its limit.
            - {name: BERKSON_WORKERS, value: "2"}
            - {name: BERKSON_GRACE, value: "20"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8080}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "3", memory: 6Gi} # the server, and two workers at their cap of 2 GiB
          # The kubelet's gRPC probes cannot use TLS. /healthz gives the same status, and needs no token.
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          lifecycle:
            preStop:
              sleep: {seconds: 5} # go on serving until the Service has dropped this pod
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tokens, mountPath: /secrets/tokens, readOnly: true}
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: tokens
          secret: {secretName: berkson-tokens, defaultMode: 288} # 0440
        - name: tls
          secret: {secretName: berkson-tls, defaultMode: 288}
        - name: scratch
          emptyDir: {sizeLimit: 2Gi}
