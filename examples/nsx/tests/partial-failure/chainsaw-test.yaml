apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: partial-failure
spec:
  description: After NSX refuses one call of realizing, a retry finishes the job.
  scenarios:
    - bindings: [{name: call, value: createIdentity}]
    - bindings: [{name: call, value: putControlPlane}]
  steps:
    - name: NSX refuses the call
      try:
        - script:
            content: |
              ../simulator.sh fault "{\"call\": \"$CALL\", \"status\": 500}"
            env: [{name: CALL, value: ($call)}]
        - create: {file: ../common/account.yaml}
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
