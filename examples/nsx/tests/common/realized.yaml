apiVersion: nsx.vmware.com/v1alpha1
kind: NSXServiceAccount
metadata:
  name: guest
  annotations: {seatrial/current-generation: "true"}
status:
  phase: realized
  reason: Success
  conditions: [{type: Realized, status: "True", reason: RealizationSuccess}]
