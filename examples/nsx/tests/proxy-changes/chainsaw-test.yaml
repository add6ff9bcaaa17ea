apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: proxy-changes
spec:
  description: A change to the proxy's ports, protocol, label or type reaches the account.
  concurrent: false
  steps:
    - name: start with a proxy
      try:
        - create: {file: ../common/proxy.yaml}
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
        - assert: {file: ../common/endpoints.yaml}
    - name: port
      try:
        - patch:
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: proxy}
              spec:
                ports:
                  - {name: rest-api, port: 443}
                  - {name: nsx-rpc-fwd-proxy, port: 10092}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  ports: [{name: rest-api, port: 443}, {name: nsx-rpc-fwd-proxy, port: 10092}]
    - name: protocol
      try:
        - patch:
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: proxy}
              spec:
                ports:
                  - {name: rest-api, port: 443}
                  - {name: nsx-rpc-fwd-proxy, port: 10092, protocol: UDP}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  ports: [{name: rest-api, port: 443}]
    - name: label with a value
      try:
        - patch:
            resource:
              apiVersion: v1
              kind: Service
              metadata:
                name: proxy
                labels: {mgmt-proxy.antrea-nsx.vmware.com: "no"}
        - assert: {file: ../common/no-endpoints.yaml}
    - name: label restored
      try:
        - patch:
            resource:
              apiVersion: v1
              kind: Service
              metadata:
                name: proxy
                labels: {mgmt-proxy.antrea-nsx.vmware.com: ""}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  addresses: [{ip: 192.0.2.10}]
    - name: type
      try:
        - patch:
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: proxy}
              spec: {type: NodePort, loadBalancerIP: null}
        - assert: {file: ../common/no-endpoints.yaml}
    - name: type restored
      try:
        - patch:
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: proxy}
              spec: {type: LoadBalancer, loadBalancerIP: 192.0.2.10}
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  addresses: [{ip: 192.0.2.10}]
    - name: label removed
      try:
        - patch:
            resource:
              apiVersion: v1
              kind: Service
              metadata:
                name: proxy
                labels: {mgmt-proxy.antrea-nsx.vmware.com: null}
        - assert: {file: ../common/no-endpoints.yaml}
