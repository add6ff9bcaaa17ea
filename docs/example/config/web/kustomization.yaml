apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources: [web.yaml]
configMapGenerator:
  - {name: settings, literals: [REGION=unset]}
