<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Recipient_Phone__c</fullName>
    <label>Recipient Phone</label>
    <type>Phone</type>
</CustomField>
