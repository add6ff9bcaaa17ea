apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: removed
spec:
  # The account goes, and leaves nothing in the cluster or on NSX.
  try:
    - error: {file: ../common/account.yaml}
    - error:
        resource: {apiVersion: v1, kind: Secret, metadata: {name: guest-nsx-cert}}
    - script:
        content: ../simulator.sh state
        check:
          (json_parse($stdout)): {identities: [], certificates: [], controlPlanes: []}
