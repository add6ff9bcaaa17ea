apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: realize
spec:
  description: An account gets its status, its Secret and its objects on NSX, and deleting it removes them.
  bindings:
    - {name: name, value: "(join('-', ['demo', $namespace, 'guest']))"}
    - {name: vpc, value: "(join('', ['/orgs/default/projects/demo/vpcs/', $namespace, '-default-vpc']))"}
  steps:
    - name: the status says how to reach NSX
      try:
        - create: {file: ../common/account.yaml}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata:
                name: guest
                finalizers: [nsxserviceaccount.nsx.vmware.com/finalizer]
              status:
                phase: realized
                clusterName: ($name)
                vpcPath: ($vpc)
                nsxManagers: ["nsx-simulator.nsx-system.svc:443"]
                secrets: [{name: guest-nsx-cert, namespace: ($namespace)}]
        - assert:
            resource:
              apiVersion: v1
              kind: Event
              involvedObject: {kind: NSXServiceAccount, name: guest}
              type: Normal
              reason: RealizationSuccess
    - name: the Secret has a ten-year certificate and NSX's CA
      try:
        - script:
            content: kubectl get secret nsx-simulator-cert -n nsx-system -o 'jsonpath={.data.ca\.crt}'
            outputs: [{name: ca, value: ($stdout)}]
        - assert:
            resource:
              apiVersion: v1
              kind: Secret
              metadata:
                name: guest-nsx-cert
                ownerReferences: [{kind: NSXServiceAccount, name: guest, controller: true}]
              data: {ca.crt: ($ca)}
              (x509_decode(base64_decode(data."tls.crt"))):
                Subject: {CommonName: ($name)}
                Issuer: {CommonName: ($name)}
                (time_diff(NotBefore, NotAfter)): 87600h0m0s
    - name: the identity has its roles and tags
      try:
        - script:
            content: kubectl get nsxserviceaccount guest -n "$NAMESPACE" -o 'jsonpath={.metadata.uid}'
            outputs: [{name: uid, value: ($stdout)}]
        - script:
            content: ../simulator.sh state
            check:
              (json_parse($stdout)):
                identities:
                  - name: ($name)
                    node_id: ($name)
                    is_protected: true
                    roles_for_paths:
                      - {path: /, roles: [{role: cluster_info_reader}]}
                      - {path: ($vpc), roles: [{role: ccp_internal_operator}]}
                    tags:
                      - {scope: nsx-op/cluster, tag: demo}
                      - {scope: nsx-op/namespace, tag: ($namespace)}
                      - {scope: nsx-op/nsx_service_account_name, tag: guest}
                      - {scope: nsx-op/nsx_service_account_uid, tag: ($uid)}
                controlPlanes: [{id: ($name), _revision: 1, vhc_path: ($vpc)}]
                (controlPlanes[0].tags == identities[0].tags): true
    - name: NSX and the Secret agree
      use: {template: ../common/step-in-order.yaml}
    - name: delete the account
      try:
        - delete: {file: ../common/account.yaml}
    - name: nothing is left
      use: {template: ../common/step-removed.yaml}
