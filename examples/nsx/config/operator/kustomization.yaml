# The operator alone. It expects the ConfigMap nsx-settings and the Secrets nsx-login and nsx-ca: see the README.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nsx-system
resources:
  - namespace.yaml
  - nsx.vmware.com_nsxserviceaccounts.yaml
  - role.yaml
  - bindings.yaml
  - deployment.yaml
images:
  - name: example.com/nsx-operator
    newTag: dev
