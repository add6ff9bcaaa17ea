apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: broker-system
resources:
  - crd/brokers.yaml
  - rbac/rbac.yaml
  - manager/manager.yaml
configMapGenerator:
  - name: broker-operator
    literals: [DEFECT=none]
