# Headless, so that the name gives every pod's address and clients spread their calls over them. Through
# one cluster address, all of a client's calls would share one connection to one pod.
apiVersion: v1
kind: Service
metadata:
  name: berkson
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: berkson
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: https, port: 8080, targetPort: https}
