apiVersion: apps/v1
kind: Deployment
metadata:
  name: nsx-simulator
spec:
  # Its state is in memory, so there must never be two.
  strategy:
    type: Recreate
  template:
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: simulator
          image: example.com/nsx-simulator
          env:
            - name: NSX_USERNAME
              valueFrom:
                secretKeyRef: {name: nsx-login, key: username}
            - name: NSX_PASSWORD
              valueFrom:
                secretKeyRef: {name: nsx-login, key: password}
          ports:
            - {name: api, containerPort: 8443}
            - {name: control, containerPort: 8080}
          readinessProbe:
            httpGet: {port: control, path: /readyz}
            periodSeconds: 1
            failureThreshold: 30
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: certificate, mountPath: /etc/simulator/certs, readOnly: true}
      volumes:
        - name: certificate
          secret:
            secretName: nsx-simulator-cert
