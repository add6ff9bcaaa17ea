# Lets the kustomization's images reach the RELATED_IMAGE variables too.
images:
  - kind: Deployment
    path: spec/template/spec/containers/env/value
