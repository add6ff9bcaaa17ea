apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: foreign-secret
spec:
  description: A Secret of the same name that the account does not own is neither overwritten nor deleted.
  steps:
    - name: the name is taken
      try:
        - create:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: guest-nsx-cert}
              stringData: {mine: keep}
        - create: {file: ../common/account.yaml}
    - name: the account says so
      use:
        template: ../common/step-failed.yaml
        with:
          bindings:
            - {name: cause, value: that this account does not own}
    - name: the Secret outlives the account, untouched
      try:
        - script:
            content: ../simulator.sh state
            check:
              (json_parse($stdout)):
                identities: []
                certificates: []
                controlPlanes: []
        - delete: {file: ../common/account.yaml}
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: guest-nsx-cert}
              (keys(data)): [mine]
        - create: {file: ../common/account.yaml}
    - name: a new account fails too
      use:
        template: ../common/step-failed.yaml
        with:
          bindings:
            - {name: cause, value: that this account does not own}
    - name: the Secret goes
      try:
        - delete:
            ref: {apiVersion: v1, kind: Secret, name: guest-nsx-cert}
    - name: the account recovers
      use: {template: ../common/step-in-order.yaml}
