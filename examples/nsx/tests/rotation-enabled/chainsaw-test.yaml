apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: rotation-enabled
spec:
  description: Turning rotation on brings a one-year certificate. The guest keeps the old one until NSX has the new.
  steps:
    - name: NSX refuses the new certificate
      try:
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
        - script:
            content: |
              ../simulator.sh fault '{"call": "importCertificate", "status": 500}'
        - patch:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              spec: {enableCertRotation: true}
      cleanup:
        - script:
            content: ../simulator.sh clear
    - name: the account says so
      use:
        template: ../common/step-failed.yaml
        with:
          bindings:
            - {name: cause, value: NSX answered 500}
    - name: the old one is still in place
      try:
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: guest-nsx-cert}
              (x509_decode(base64_decode(data."tls.crt"))):
                (time_diff(NotBefore, NotAfter)): 87600h0m0s
    - name: NSX accepts it
      try:
        - script:
            content: ../simulator.sh clear
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: guest-nsx-cert}
              (x509_decode(base64_decode(data."tls.crt"))):
                (time_diff(NotBefore, NotAfter)): 8760h0m0s
    - name: NSX and the Secret agree
      use: {template: ../common/step-in-order.yaml}
