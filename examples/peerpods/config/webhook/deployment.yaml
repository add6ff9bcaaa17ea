apiVersion: v1
kind: ServiceAccount
metadata:
  name: peer-pods-webhook
# The webhook never calls the API server.
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: peer-pods-webhook
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: peer-pods-webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: peer-pods-webhook
    spec:
      serviceAccountName: peer-pods-webhook
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: webhook
          image: example.com/peerpods-webhook
          env:
            - name: TARGET_RUNTIMECLASS
              value: kata-remote
            - name: POD_VM_EXTENDED_RESOURCE
              value: kata.peerpods.io/vm
          ports:
            - name: https
              containerPort: 9443
          readinessProbe:
            httpGet:
              scheme: HTTPS
              port: https
              path: /readyz
            periodSeconds: 1
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: certificate
              mountPath: /etc/webhook/certs
              readOnly: true
      volumes:
        - name: certificate
          secret:
            secretName: webhook-server-cert
