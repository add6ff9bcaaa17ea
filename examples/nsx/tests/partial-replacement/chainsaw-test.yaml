apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: partial-replacement
spec:
  description: After NSX refuses one call of replacing a certificate, a retry finishes the job and leaks nothing.
  scenarios:
    - bindings: [{name: call, value: updateIdentity}]
    - bindings: [{name: call, value: deleteCertificate}]
  steps:
    - name: NSX refuses the call
      try:
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
        - script:
            content: |
              ../simulator.sh fault "{\"call\": \"$CALL\", \"status\": 500}"
            env: [{name: CALL, value: ($call)}]
        - delete:
            ref: {apiVersion: v1, kind: Secret, name: guest-nsx-cert}
      cleanup:
        - script:
            content: ../simulator.sh clear
    - name: the account says so
      use:
        template: ../common/step-failed.yaml
        with:
          bindings:
            - {name: cause, value: NSX answered 500}
    - name: NSX accepts it
      try:
        - script:
            content: ../simulator.sh clear
    - name: the account recovers
      use: {template: ../common/step-in-order.yaml}
