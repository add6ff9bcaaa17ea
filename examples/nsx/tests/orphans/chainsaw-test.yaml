apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: orphans
spec:
  description: Objects on NSX whose account is gone are collected, on whichever page of the search they are.
  concurrent: false
  steps:
    - name: with one result a page, the orphan comes last
      try:
        - script:
            content: |
              ../simulator.sh set '{"pageSize": 1}'
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
        - script:
            content: |
              ACCOUNT=neighbour ../simulator.sh plant elsewhere "$NAMESPACE-neighbour"
              ACCOUNT=orphan ../simulator.sh fault '{"call": "deleteIdentity", "status": 500, "count": 1}'
              ACCOUNT=orphan ../simulator.sh plant demo "$NAMESPACE-orphan"
              ../simulator.sh --all refresh-search
      cleanup:
        - script:
            content: ../simulator.sh set '{}' && ACCOUNT=neighbour ../simulator.sh erase && ACCOUNT=orphan ../simulator.sh clear
    - name: it goes, although NSX refuses at first
      try:
        - script:
            content: ACCOUNT=orphan ../simulator.sh await-objects 0
            check:
              (json_parse($stdout)):
                calls: {deleteControlPlane: 1, deleteIdentity: 2, deleteCertificate: 1}
    - name: another cluster's objects stay
      try:
        - script:
            content: ACCOUNT=neighbour ../simulator.sh state
            check:
              (json_parse($stdout)):
                (length(identities)): 1
                (length(certificates)): 1
                (length(controlPlanes)): 1
    - name: so do those of a living account
      use: {template: ../common/step-in-order.yaml}
