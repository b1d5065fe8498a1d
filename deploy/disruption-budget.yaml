apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: berkson
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: berkson
