apiVersion: nsx.vmware.com/v1alpha1
kind: NSXServiceAccount
metadata:
  name: guest
