apiVersion: v1
kind: ConfigMap
metadata: {name: tally}
---
apiVersion: v1
kind: Secret
metadata: {name: tally}
stringData: {password: open-sesame}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: tally}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tally}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: ["*"]}
  - {apiGroups: [""], resources: [nodes, pods], verbs: [get, delete]}
  - {apiGroups: [""], resources: [configmaps/finalizers], verbs: [update]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tally}
subjects: [{kind: ServiceAccount, name: tally, namespace: default}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tally}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tally}
spec:
  selector: {matchLabels: {app: tally}}
  template:
    metadata: {labels: {app: tally}}
    spec:
      serviceAccountName: tally
      containers:
        - name: main
          image: example.com/app
          args: [tally, DELETED]
          env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: tally, key: password}}}]
