apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: operator-killed
  annotations:
    # It leaves a call hanging on purpose, which any restart ends.
    seatrial/check-resync: "false"
spec:
  description: A new operator finishes what the last one was in the middle of, and changes nothing that is in order.
  concurrent: false
  steps:
    - name: one account is in order, and another has its identity but no answer
      try:
        - create:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: settled}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: settled}
              status: {phase: realized}
        - script:
            content: |
              ../simulator.sh fault '{"call": "createIdentity", "after": true, "hold": true}'
        - create: {file: ../common/account.yaml}
        - script:
            content: ../simulator.sh await-hits 1
            check:
              (json_parse($stdout)):
                (length(identities)): 1
                controlPlanes: []
      cleanup:
        - script:
            content: ../simulator.sh clear && ACCOUNT=settled ../simulator.sh clear
    - name: kill the operator; the next one looks at the settled account and leaves it alone
      try:
        - script:
            content: kubectl get nsxserviceaccount/settled secret/settled-nsx-cert -n "$NAMESPACE" -o 'jsonpath={.items[*].metadata.resourceVersion}'
            outputs: [{name: versions, value: "(split($stdout, ' '))"}]
        - script:
            content: |
              export ACCOUNT=settled
              ../simulator.sh fault '{"call": "getCertificate"}'
              kubectl delete pod -n nsx-system -l app.kubernetes.io/name=nsx-operator --now
              ../simulator.sh await-hits 1
        - assert: {file: ../common/realized.yaml}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata:
                name: settled
                resourceVersion: ($versions[0])
                annotations: {seatrial/hold-for: 500ms}
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata:
                name: settled-nsx-cert
                resourceVersion: ($versions[1])
        - script:
            content: ACCOUNT=settled ../simulator.sh state
            check:
              (json_parse($stdout)):
                calls: {createIdentity: 1, putControlPlane: 1, (importCertificate || 'none'): none}
    - name: the other account is finished
      use: {template: ../common/step-in-order.yaml}
    - name: with the identity and the key of the first attempt
      try:
        - script:
            content: ../simulator.sh state
            check:
              (json_parse($stdout)):
                calls: {createIdentity: 1, (importCertificate || 'none'): none}
