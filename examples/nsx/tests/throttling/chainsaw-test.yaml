apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: throttling
spec:
  description: Throttling and a stale revision are dealt with inside one attempt, so the account never fails.
  steps:
    - name: NSX pushes back
      try:
        - script:
            content: |
              ../simulator.sh fault '{"call": "createIdentity", "status": 429, "retryAfter": "1", "count": 1}'
              ../simulator.sh fault '{"call": "putControlPlane", "status": 503, "count": 2}'
              ../simulator.sh fault '{"call": "putControlPlane", "status": 412, "count": 1}'
              ../simulator.sh fault '{"call": "putControlPlane", "status": 404, "code": 500090, "count": 1}'
        - create: {file: ../common/account.yaml}
      cleanup:
        - script:
            content: ../simulator.sh clear
    - name: NSX and the Secret agree
      use: {template: ../common/step-in-order.yaml}
    - name: each call was repeated, and no failure reported
      try:
        - script:
            content: ../simulator.sh state
            check:
              (json_parse($stdout)):
                calls: {createIdentity: 2, putControlPlane: 5}
        - error:
            resource:
              apiVersion: v1
              kind: Event
              metadata:
                annotations: {seatrial/hold-for: 500ms}
              reason: RealizationError
