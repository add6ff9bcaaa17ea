# The NSX simulator, for test clusters only: anyone who reaches its control port can steer it.
# It needs cert-manager, and accepts the login in the Secret nsx-login.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# certificate.yaml also spells out this namespace.
namespace: nsx-system
labels:
  - pairs:
      app.kubernetes.io/name: nsx-simulator
    includeSelectors: true
resources:
  - certificate.yaml
  - deployment.yaml
  - service.yaml
images:
  - name: example.com/nsx-simulator
    newTag: dev
