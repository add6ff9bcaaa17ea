apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: nsx-slow
spec:
  description: An account follows the proxy while its call to NSX hangs.
  concurrent: false
  steps:
    - name: NSX holds a call
      try:
        - script:
            content: |
              ../simulator.sh fault '{"call": "putControlPlane", "hold": true}'
        - create: {file: ../common/account.yaml}
        - script:
            content: ../simulator.sh await-hits 1
      cleanup:
        - script:
            content: ../simulator.sh clear
    - name: the proxy is followed
      try:
        - create: {file: ../common/proxy.yaml}
        - assert: {file: ../common/endpoints.yaml}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                (phase || 'none'): none
    - name: NSX answers
      try:
        - script:
            content: ../simulator.sh clear
        - assert: {file: ../common/realized.yaml}
    - name: the endpoints survive the other write to the status
      try:
        - assert: {file: ../common/endpoints.yaml}
