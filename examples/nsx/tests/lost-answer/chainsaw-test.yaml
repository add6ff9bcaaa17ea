apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: lost-answer
spec:
  description: A call that takes effect but whose answer is lost makes no second identity.
  steps:
    - name: NSX hangs up after each write
      try:
        - script:
            content: |
              ../simulator.sh fault '{"call": "createIdentity", "after": true, "drop": true, "count": 1}'
              ../simulator.sh fault '{"call": "putControlPlane", "after": true, "drop": true, "count": 1}'
        - create: {file: ../common/account.yaml}
      cleanup:
        - script:
            content: ../simulator.sh clear
    - name: NSX and the Secret agree
      use: {template: ../common/step-in-order.yaml}
    - name: the identity was asked for once
      try:
        - script:
            content: ../simulator.sh await-hits 2
            check:
              (json_parse($stdout)):
                calls: {createIdentity: 1}
