apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: name-held
spec:
  description: A name that another account holds on NSX fails the account, quietly, until it is free.
  steps:
    - name: another cluster's account has the name
      try:
        - script:
            content: ../simulator.sh plant elsewhere other-uid
        - create: {file: ../common/account.yaml}
      cleanup:
        - script:
            content: ../simulator.sh erase
    - name: the account says so
      use:
        template: ../common/step-failed.yaml
        with:
          bindings:
            - {name: cause, value: "held on NSX by another account (UID other-uid, of cluster elsewhere)"}
    - name: retries write nothing
      use:
        template: ../common/step-quiet.yaml
        with:
          bindings:
            - {name: retries, value: '{"call": "getControlPlane"}'}
    - name: deleting the account spares the holder
      try:
        - delete: {file: ../common/account.yaml}
        - script:
            content: ../simulator.sh state
            check:
              (json_parse($stdout)):
                (length(identities)): 1
                (length(certificates)): 1
                (length(controlPlanes)): 1
        - create: {file: ../common/account.yaml}
    - name: a new account fails too
      use:
        template: ../common/step-failed.yaml
        with:
          bindings:
            - {name: cause, value: held on NSX}
    - name: the holder goes
      try:
        - script:
            content: ../simulator.sh erase
    - name: the account recovers
      use: {template: ../common/step-in-order.yaml}
