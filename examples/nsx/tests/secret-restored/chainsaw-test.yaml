apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: secret-restored
spec:
  description: A Secret that is deleted or damaged is restored, and NSX gets the new certificate in place of the old.
  steps:
    - name: realize
      try:
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
    - name: deleted
      try:
        - script:
            content: |
              ../simulator.sh fault '{"call": "deleteCertificate", "after": true}'
        - script:
            content: kubectl get secret guest-nsx-cert -n "$NAMESPACE" -o 'jsonpath={.data.tls\.crt}'
            outputs: [{name: old, value: ($stdout)}]
        - delete:
            ref: {apiVersion: v1, kind: Secret, name: guest-nsx-cert}
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: guest-nsx-cert}
              (data."tls.crt" != $old): true
        - script:
            content: ../simulator.sh await-hits 1
      cleanup:
        - script:
            content: ../simulator.sh clear
    - name: NSX and the Secret agree
      use: {template: ../common/step-in-order.yaml}
    - name: damaged
      try:
        - script:
            content: kubectl get secret guest-nsx-cert -n "$NAMESPACE" -o 'jsonpath={.data.tls\.crt}'
            outputs: [{name: old, value: ($stdout)}]
        - patch:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: guest-nsx-cert}
              stringData: {tls.key: not a key}
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata: {name: guest-nsx-cert}
              (data."tls.crt" != $old): true
        - script:
            content: ../simulator.sh await-hits 2
    - name: NSX and the Secret agree again
      use: {template: ../common/step-in-order.yaml}
    - name: a lost label or CA needs no new certificate
      try:
        - script:
            content: kubectl get secret guest-nsx-cert -n "$NAMESPACE" -o 'jsonpath={.data.tls\.crt}'
            outputs: [{name: old, value: ($stdout)}]
        - patch:
            resource:
              apiVersion: v1
              kind: Secret
              metadata:
                name: guest-nsx-cert
                labels: {app.kubernetes.io/managed-by: null}
              data: {ca.crt: null}
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata:
                name: guest-nsx-cert
                labels: {app.kubernetes.io/managed-by: nsx-operator}
              (sort(keys(data))): [ca.crt, tls.crt, tls.key]
              data: {tls.crt: ($old)}
    - name: the identity is the first one
      try:
        - script:
            content: ../simulator.sh state
            check:
              (json_parse($stdout)):
                calls: {createIdentity: 1, importCertificate: 2, updateIdentity: 2}
