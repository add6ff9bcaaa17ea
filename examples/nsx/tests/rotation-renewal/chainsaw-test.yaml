apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: rotation-renewal
spec:
  description: A certificate is renewed when its last 7 days begin, with nothing else to prompt it.
  steps:
    - name: realize
      try:
        - create:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              spec: {enableCertRotation: true}
        - assert: {file: ../common/realized.yaml}
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: guest-nsx-cert}
              (x509_decode(base64_decode(data."tls.crt"))):
                (time_diff(NotBefore, NotAfter)): 8760h0m0s
    - name: cert-manager makes a certificate with 7 days and 4 seconds to live
      try:
        - create:
            resource:
              apiVersion: cert-manager.io/v1
              kind: Issuer
              metadata: {name: selfsigned}
              spec: {selfSigned: {}}
        - create:
            resource:
              apiVersion: cert-manager.io/v1
              kind: Certificate
              metadata: {name: aging}
              spec:
                secretName: aging
                commonName: (join('-', ['demo', $namespace, 'guest']))
                duration: 168h0m4s
                issuerRef: {name: selfsigned}
        - assert:
            resource:
              apiVersion: cert-manager.io/v1
              kind: Certificate
              metadata: {name: aging}
              status:
                (conditions[?type == 'Ready']): [{status: "True"}]
    - name: in the account's Secret, it is soon replaced by a one-year certificate
      try:
        - script:
            content: kubectl get secret guest-nsx-cert -n "$NAMESPACE" -o 'jsonpath={.data.tls\.crt}'
            outputs: [{name: old, value: ($stdout)}]
        - script:
            content: kubectl get secret aging -n "$NAMESPACE" -o 'jsonpath={.data}'
            outputs: [{name: aging, value: (json_parse($stdout))}]
        - patch:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: guest-nsx-cert}
              data:
                tls.crt: ($aging."tls.crt")
                tls.key: ($aging."tls.key")
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: guest-nsx-cert}
              (data."tls.crt" != $old): true
              (x509_decode(base64_decode(data."tls.crt"))):
                (time_diff(NotBefore, NotAfter)): 8760h0m0s
        - assert:
            resource:
              apiVersion: v1
              kind: Event
              reason: CertificateIssued
              message: Issued a certificate to replace the one that is due
    - name: NSX and the Secret agree
      use: {template: ../common/step-in-order.yaml}
