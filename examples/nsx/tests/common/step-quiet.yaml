apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: quiet
spec:
  # The operator keeps trying, yet does not write to the account. $retries is a
  # fault without effect, which counts a call that each try makes once.
  try:
    - script:
        content: kubectl get nsxserviceaccount guest -n "$NAMESPACE" -o 'jsonpath={.metadata.resourceVersion}'
        outputs: [{name: version, value: ($stdout)}]
    - script:
        env: [{name: RETRIES, value: ($retries)}]
        content: ../simulator.sh fault "$RETRIES" && ../simulator.sh await-hits 2 && ../simulator.sh clear
    - assert:
        resource:
          apiVersion: nsx.vmware.com/v1alpha1
          kind: NSXServiceAccount
          metadata:
            name: guest
            resourceVersion: ($version)
