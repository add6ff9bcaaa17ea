apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: nsx-down
spec:
  description: While NSX is down an account fails but still follows the proxy. It is realized once NSX is back.
  concurrent: false
  steps:
    - name: NSX goes down
      try:
        - script:
            content: |
              ../simulator.sh set '{"down": true}'
        - create: {file: ../common/account.yaml}
      cleanup:
        - script:
            content: ../simulator.sh set '{}'
    - name: the account says so
      use:
        template: ../common/step-failed.yaml
        with:
          bindings:
            - {name: cause, value: is unreachable}
    - name: the proxy is followed all the same
      try:
        - create: {file: ../common/proxy.yaml}
        - assert: {file: ../common/endpoints.yaml}
    - name: NSX comes back, without its sessions
      try:
        - script:
            content: ../simulator.sh expire-sessions && ../simulator.sh set '{}'
    - name: the account recovers
      use: {template: ../common/step-in-order.yaml}
    - name: it keeps its endpoints
      try:
        - assert: {file: ../common/endpoints.yaml}
