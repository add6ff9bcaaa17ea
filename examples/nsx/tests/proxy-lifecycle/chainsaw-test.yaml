apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: proxy-lifecycle
spec:
  description: Every account follows the management proxy as it comes, moves, goes and comes back.
  concurrent: false
  steps:
    - name: realized with no proxy
      try:
        - create: {file: ../common/account.yaml}
        - create:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: other}
        - assert: {file: ../common/no-endpoints.yaml}
    - name: proxy created
      try:
        - create: {file: ../common/proxy.yaml}
        - assert: {file: ../common/endpoints.yaml}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: other}
              status:
                proxyEndpoints:
                  addresses: [{ip: 192.0.2.10}]
    - name: address changed
      try:
        - patch:
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: proxy}
              spec: {loadBalancerIP: 192.0.2.11}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  addresses: [{ip: 192.0.2.11}]
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: other}
              status:
                proxyEndpoints:
                  addresses: [{ip: 192.0.2.11}]
    - name: proxy deleted
      try:
        - delete: {file: ../common/proxy.yaml}
        - assert: {file: ../common/no-endpoints.yaml}
    - name: proxy created again
      try:
        - create: {file: ../common/proxy.yaml}
        - assert: {file: ../common/endpoints.yaml}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: other}
              status:
                proxyEndpoints:
                  addresses: [{ip: 192.0.2.10}]
    - name: a later account gets it too
      try:
        - create:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: later}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: later}
              status:
                proxyEndpoints:
                  addresses: [{ip: 192.0.2.10}]
