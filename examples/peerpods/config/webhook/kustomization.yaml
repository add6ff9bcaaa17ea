apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# certificate.yaml and webhook.yaml also spell out this namespace.
namespace: peer-pods-webhook-system
labels:
  - pairs:
      app.kubernetes.io/name: peer-pods-webhook
    includeSelectors: true
resources:
  - namespace.yaml
  - certificate.yaml
  - deployment.yaml
  - service.yaml
  - webhook.yaml
  - runtimeclass.yaml
images:
  - name: example.com/peerpods-webhook
    newTag: dev
