apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: delete-not-found
spec:
  description: Objects that vanish from NSX while the account is being deleted count as deleted.
  steps:
    - name: the first deletion is held
      try:
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
        - script:
            content: |
              ../simulator.sh fault '{"method": "DELETE", "hold": true}'
              kubectl delete nsxserviceaccount guest -n "$NAMESPACE" --wait=false
              ../simulator.sh await-hits 1
      cleanup:
        - script:
            content: ../simulator.sh clear
    - name: someone else deletes the objects, so each call gets 404
      try:
        - script:
            content: ../simulator.sh erase && ../simulator.sh clear
    - name: the account goes
      use: {template: ../common/step-removed.yaml}
    - name: no attempt failed
      try:
        - error:
            resource:
              apiVersion: v1
              kind: Event
              metadata:
                annotations: {seatrial/hold-for: 500ms}
              reason: RealizationError
