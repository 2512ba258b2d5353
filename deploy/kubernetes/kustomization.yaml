# Three replicas on one shared volume. docs/deploy.md says how to create the image and the token's secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - disruption-budget.yaml
  - service.yaml
  - volume.yaml

labels:
  - pairs:
      app.kubernetes.io/name: weighbridge
    includeSelectors: true

images:
  # There is no published image. Build your own, push it, and name it here.
  - name: weighbridge
    newName: YOUR_REGISTRY/weighbridge
    newTag: YOUR_TAG
