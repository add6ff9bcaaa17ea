apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: search-lags
spec:
  description: An account is removed and realized correctly, however far NSX's search is behind.
  steps:
    - name: the search never shows the first account
      try:
        - script:
            content: ../simulator.sh freeze-search
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
        - delete: {file: ../common/account.yaml}
        - script:
            content: ../state.sh
            check:
              (length(json_parse($stdout))): 0
      cleanup:
        - script:
            content: ../simulator.sh refresh-search
    - name: the search shows the second account after it is gone, and the third gets the name
      try:
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
        - script:
            content: ../simulator.sh refresh-search && ../simulator.sh freeze-search
        - delete: {file: ../common/account.yaml}
        - create: {file: ../common/account.yaml}
        - assert: {file: ../common/realized.yaml}
        - script:
            content: ../state.sh
            check:
              (json_parse($stdout)):
                (sort(keys(@))): [certificate/guest, controlPlane/guest, identity/guest]
                controlPlane/guest: {hasCertificateOfIdentity: true}
