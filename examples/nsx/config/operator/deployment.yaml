apiVersion: apps/v1
kind: Deployment
metadata:
  name: nsx-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: nsx-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nsx-operator
    spec:
      serviceAccountName: nsx-operator
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: example.com/nsx-operator
          args:
            - --cluster=$(CLUSTER)
            - --nsx-managers=$(NSX_MANAGERS)
          envFrom:
            - configMapRef:
                name: nsx-settings
          ports:
            - name: probes
              containerPort: 8081
          readinessProbe:
            httpGet: {port: probes, path: /readyz}
            periodSeconds: 1
          livenessProbe:
            httpGet: {port: probes, path: /healthz}
            periodSeconds: 1
            failureThreshold: 60
          resources:
            requests:
              cpu: 50m
              memory: 64Mi
            limits:
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: login, mountPath: /etc/nsx/login, readOnly: true}
            - {name: ca, mountPath: /etc/nsx/ca, readOnly: true}
      volumes:
        - name: login
          secret:
            secretName: nsx-login
        - name: ca
          secret:
            secretName: nsx-ca
            items: [{key: ca.crt, path: ca.crt}]
