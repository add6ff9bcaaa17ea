# The object of $apiVersion, $kind and $name is deleted, and comes back. $in is empty if it has no namespace.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: recreated
spec:
  bindings: [{name: in, value: ($namespace)}, {name: name, value: peerpodconfig-webhook}]
  try:
    - delete:
        ref: {apiVersion: ($apiVersion), kind: ($kind), name: ($name)}
    - assert:
        resource:
          apiVersion: ($apiVersion)
          kind: ($kind)
          metadata:
            name: ($name)
            (ownerReferences[].kind || `[]`): ($in && ['PeerPodConfig'] || `[]`)
