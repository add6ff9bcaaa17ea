apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: proxy-hostname
spec:
  description: Each ingress of the load balancer gives an address, also one that has only a host name.
  concurrent: false
  steps:
    - name: a load balancer that the test plays itself
      try:
        - create: {file: ../common/account.yaml}
        - create:
            resource:
              apiVersion: v1
              kind: Service
              metadata:
                name: proxy
                labels: {mgmt-proxy.antrea-nsx.vmware.com: ""}
              spec:
                type: LoadBalancer
                loadBalancerClass: example.com/by-hand
                ports: [{name: rest-api, port: 443}]
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  (addresses || 'none'): none
                  ports: [{name: rest-api, port: 443}]
    - name: host name
      try:
        - patch:
            subresource: status
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: proxy}
              status:
                loadBalancer:
                  ingress: [{hostname: a.example.com}]
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  addresses: [{hostname: a.example.com, (ip || 'none'): none}]
    - name: host name changed
      try:
        - patch:
            subresource: status
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: proxy}
              status:
                loadBalancer:
                  ingress: [{hostname: b.example.com}]
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  addresses: [{hostname: b.example.com}]
    - name: several ingresses
      try:
        - patch:
            subresource: status
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: proxy}
              status:
                loadBalancer:
                  ingress: [{ip: 192.0.2.21}, {ip: 192.0.2.20, hostname: b.example.com}]
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  addresses: [{ip: 192.0.2.20, hostname: b.example.com}, {ip: 192.0.2.21}]
    - name: addresses withdrawn
      try:
        - patch:
            subresource: status
            resource:
              apiVersion: v1
              kind: Service
              metadata: {name: proxy}
              status:
                loadBalancer:
                  ingress: []
        - assert:
            resource:
              apiVersion: nsx.vmware.com/v1alpha1
              kind: NSXServiceAccount
              metadata: {name: guest}
              status:
                proxyEndpoints:
                  (addresses || 'none'): none
