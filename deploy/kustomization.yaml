# kubectl create secret generic berkson-tokens --from-file=tokens
# kubectl create secret tls berkson-tls --cert=tls.crt --key=tls.key
# kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
images:
  - name: berkson
    newName: berkson # where you pushed the image that the Dockerfile builds
    newTag: 0.1.0
