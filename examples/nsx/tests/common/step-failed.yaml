apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: failed
spec:
  # The status and an event both give $cause.
  try:
    - assert:
        resource:
          apiVersion: nsx.vmware.com/v1alpha1
          kind: NSXServiceAccount
          metadata:
            name: guest
            annotations: {seatrial/current-generation: "true"}
          status:
            phase: failed
            (starts_with(reason, 'Error:') && contains(reason, $cause)): true
            conditions:
              - type: Realized
                status: "False"
                reason: RealizationError
                (contains(message, $cause)): true
    - assert:
        resource:
          apiVersion: v1
          kind: Event
          involvedObject: {kind: NSXServiceAccount, name: guest}
          type: Warning
          reason: RealizationError
          (contains(message, $cause)): true
