apiVersion: v1
kind: ServiceAccount
metadata:
  name: nsx-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nsx-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nsx-operator}
subjects:
  - {kind: ServiceAccount, name: nsx-operator, namespace: nsx-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nsx-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nsx-operator}
subjects:
  - {kind: ServiceAccount, name: nsx-operator, namespace: nsx-system}
