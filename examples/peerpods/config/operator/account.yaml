apiVersion: v1
kind: ServiceAccount
metadata:
  name: peerpodconfig-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: peerpodconfig-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: peerpodconfig-operator
subjects:
  - kind: ServiceAccount
    name: peerpodconfig-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: peerpodconfig-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: peerpodconfig-operator
subjects:
  - kind: ServiceAccount
    name: peerpodconfig-operator
