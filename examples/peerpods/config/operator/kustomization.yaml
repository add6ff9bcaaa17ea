apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: confidential-containers-system
labels:
  - pairs:
      app.kubernetes.io/name: peerpodconfig-operator
    includeSelectors: true
resources:
  - namespace.yaml
  - confidentialcontainers.org_peerpodconfigs.yaml
  - role.yaml
  - account.yaml
  - deployment.yaml
configurations:
  - related-images.yaml
images:
  - name: example.com/peerpods-manager
    newTag: dev
  - name: example.com/peerpods-webhook
    newTag: dev
  - name: example.com/peerpods-placeholder
    newTag: dev
