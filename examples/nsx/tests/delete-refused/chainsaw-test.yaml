apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: delete-refused
spec:
  description: The finalizer holds an account until NSX has let go of all its objects.
  steps:
    - name: NSX refuses the last deletion
      try:
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
        - script:
            content: |
              ../simulator.sh fault '{"call": "deleteCertificate", "status": 500}'
              kubectl delete nsxserviceaccount guest -n "$NAMESPACE" --wait=false
      cleanup:
        - script:
            content: ../simulator.sh clear
    - name: the account stays, and says why
      use:
        template: ../common/step-failed.yaml
        with:
          bindings:
            - {name: cause, value: removing the account from NSX}
    - name: NSX accepts it
      try:
        - script:
            content: ../simulator.sh clear
    - name: the account goes
      use: {template: ../common/step-removed.yaml}
