<?xml version="1.0" encoding="UTF-8"?>
<Index xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Delivery_Index</fullName>
    <fields>
        <name>Account__c</name>
        <sortDirection>ASC</sortDirection>
    </fields>
    <fields>
        <name>Delivered_At__c</name>
        <sortDirection>DESC</sortDirection>
    </fields>
    <fields>
        <name>Parcel__c</name>
        <sortDirection>ASC</sortDirection>
    </fields>
    <label>Deliveries by Account</label>
</Index>
