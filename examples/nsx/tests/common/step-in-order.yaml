apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata:
  name: in-order
spec:
  # The account is realized, and NSX has one of each object, with the certificate of the Secret.
  try:
    - assert: {file: ../common/realized.yaml}
    - script:
        content: ../simulator.sh await-objects 3
        outputs: [{name: nsx, value: (json_parse($stdout))}]
        check:
          (json_parse($stdout)):
            (length(identities)): 1
            (length(certificates)): 1
            (length(controlPlanes)): 1
            (identities[0].certificate_id == certificates[0].id): true
            (controlPlanes[0].certificate == certificates[0].pem_encoded): true
    - assert:
        resource:
          apiVersion: v1
          kind: Secret
          metadata: {name: guest-nsx-cert}
          (sort(keys(data))): [ca.crt, tls.crt, tls.key]
          (base64_decode(data."tls.crt")): ($nsx.certificates[0].pem_encoded)
    - assert:
        resource:
          apiVersion: nsx.vmware.com/v1alpha1
          kind: NSXServiceAccount
          metadata: {name: guest}
          status:
            clusterID: ($nsx.controlPlanes[0].node_id)
